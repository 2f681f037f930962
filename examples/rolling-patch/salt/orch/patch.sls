{%- for id, facts in salt.saltutil.runner('cache.grains', tgt=pillar['group'], tgt_type='nodegroup').items() %}

patch {{ id }}:
  salt.state:
    - tgt: {{ id }}
    - sls: patch

reboot {{ id }}:
  # salt.reboot:
  #   - tgt: {{ id }}
  salt.function:
    - name: file.append
    - tgt: {{ id }}
    - arg: ['{{ facts.scratch }}/patched', rebooted]
    - onchanges:
        - patch {{ id }}
{%- endfor %}
