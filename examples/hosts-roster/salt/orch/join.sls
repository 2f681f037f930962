{%- set roster = opts['root_dir'] ~ '/roster' %}
{%- set line = (pillar.joining.address ~ ' ' ~ pillar.joining.host) | quote %}

add to the roster:
  cmd.run:
    - name: |
        grep -qsxF -e {{ line }} {{ roster }} && exit
        printf '%s\n' {{ line }} >> {{ roster }}
        echo changed=yes
    - stateful: True

send the roster:
  salt.state:
    - tgt: '*'
    - sls: hosts
    - onchanges:
        - cmd: add to the roster
