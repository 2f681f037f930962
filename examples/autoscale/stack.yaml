AWSTemplateFormatVersion: '2010-09-09'
Description: What a brine server needs to look after Auto Scaling groups, with no public address.

Parameters:
  Group:
    Type: String
    Description: An existing Auto Scaling group, which gets the two lifecycle hooks.
  Groups:
    Type: String
    Default: web-*
    Description: The groups whose hooks the server may answer, as a name or a pattern with *.
  QueueName:
    Type: String
    Default: fleet

Resources:
  # Messages wait here for the server. A lifecycle hook cannot use a FIFO topic or queue.
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Ref QueueName
      SqsManagedSseEnabled: true

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: {Service: [sns.amazonaws.com, events.amazonaws.com]}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: [!Ref Topic, !GetAtt Notices.Arn]

  # Lifecycle hooks publish here.
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      SignatureVersion: '2'
      Subscription:
        - {Protocol: sqs, Endpoint: !GetAtt Queue.Arn}

  # Launches and terminations, of groups with no hooks too, and Spot notices.
  Notices:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.autoscaling, aws.ec2]
        detail-type:
          - EC2 Instance Launch Successful
          - EC2 Instance Terminate Successful
          - EC2 Spot Instance Interruption Warning
          - EC2 Instance Rebalance Recommendation
      Targets:
        - {Id: queue, Arn: !GetAtt Queue.Arn}

  HookRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - {Effect: Allow, Principal: {Service: autoscaling.amazonaws.com}, Action: 'sts:AssumeRole'}
      Policies:
        - PolicyName: publish
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {Effect: Allow, Action: 'sns:Publish', Resource: !Ref Topic}

  # An instance stays out of service until it is configured.
  LaunchHook:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: !Ref Group
      LifecycleHookName: brine-launch
      LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
      HeartbeatTimeout: 600
      DefaultResult: ABANDON
      NotificationTargetARN: !Ref Topic
      RoleARN: !GetAtt HookRole.Arn

  # It stays alive until it is drained.
  TerminateHook:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: !Ref Group
      LifecycleHookName: brine-terminate
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
      HeartbeatTimeout: 600
      DefaultResult: CONTINUE
      NotificationTargetARN: !Ref Topic
      RoleARN: !GetAtt HookRole.Arn

  ServerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          # These actions cannot be limited to some resources. Without lifecycle hooks, the first is enough.
          - Sid: ReadInstancesAndGroups
            Effect: Allow
            Action:
              - ec2:DescribeInstances
              - autoscaling:DescribeAutoScalingInstances
              - autoscaling:DescribeAutoScalingGroups
              - autoscaling:DescribeLifecycleHooks
            Resource: '*'
          - Sid: AnswerLifecycleHooks
            Effect: Allow
            Action: ['autoscaling:RecordLifecycleActionHeartbeat', 'autoscaling:CompleteLifecycleAction']
            Resource: !Sub
              arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/${Groups}
          - Sid: ReadTheQueue
            Effect: Allow
            Action: ['sqs:GetQueueUrl', 'sqs:ReceiveMessage', 'sqs:DeleteMessage']
            Resource: !GetAtt Queue.Arn

  ServerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: 'sts:AssumeRole'}
      ManagedPolicyArns: [!Ref ServerPolicy]

  ServerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref ServerRole]

Outputs:
  Queue:
    Description: The hook's queue, in the server's config.
    Value: !GetAtt Queue.Arn
  ServerProfile:
    Description: The instance profile for the server.
    Value: !Ref ServerProfile
  ServerPolicy:
    Description: For a server that has a role already.
    Value: !Ref ServerPolicy
  Topic:
    Description: The notification target for other groups' hooks.
    Value: !Ref Topic
  HookRole:
    Description: The role for other groups' hooks.
    Value: !GetAtt HookRole.Arn
