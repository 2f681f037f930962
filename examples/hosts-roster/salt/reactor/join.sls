add the host:
  runner.state.orchestrate:
    - args:
        - mods: orch.join
        # Two hosts that join together must not edit the file together.
        - lock: roster
        - pillar:
            joining: {{ data.data | json }}
