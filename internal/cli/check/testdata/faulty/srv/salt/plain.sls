/etc/motd:
  file.manged: # want unsupported: did you mean 'file.managed'
    - contents: {{ salt['boto_ec2.get_id']() }} # want unsupported: no function boto_ec2.get_id
link:
  file:  # want arguments: 'target' is required
    - symlink
restart:
  cmd.run:
    - name: systemctl restart salt-minion # want manages-salt: salt-minion
