register with the inventory:
  module.run:
    - name: publish.runner
    - m_fun: inventory.register
    - arg:
        - {{ grains['id'] }}
