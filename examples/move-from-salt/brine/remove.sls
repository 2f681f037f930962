# Removes what brine.agent installed. Apply it with Salt. The agent's key stays in /var/lib/brine, so that it can come back.
{%- set brine = pillar.get('brine', {}) %}
{%- set root = brine.get('root', '') %}

{%- if brine.get('service', True) %}

brine-agent:
  service.dead:
    - enable: False
    - require_in:
      - file: brine-files
{%- endif %}

# On the server's own host, /etc/brine holds its config too.
brine-files:
  file.absent:
    - names:
      - {{ root }}/etc/systemd/system/brine-agent.service
      - {{ root }}/usr/local/bin/brine
      - {{ root }}/etc/brine/minion
      - {{ root }}/etc/brine/minion.d
      - {{ root }}/etc/brine/grains
      - {{ root }}/var/cache/brine/agent
