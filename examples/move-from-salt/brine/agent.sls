# Installs brine's agent beside the Salt minion. docs/guides/moving-from-salt.md lists its pillar.
{%- set brine = pillar.get('brine', {}) %}
{%- set root = brine.get('root', '') %}
{#- Under brine, as when a top file lists this SLS, conf_file is the agent's own, and must not include itself. #}
{%- set salt_dir = opts.get('salt_config_dir') or salt['file.dirname'](opts['conf_file']) %}
{#- Salt's interpreter has its modules, its extensions and your libraries. The link python3 outlasts an upgrade of it. #}
{%- set link = salt['file.dirname'](grains['pythonexecutable']) ~ '/python3' %}
{%- set is_same = salt['file.is_link'](link)
  and salt['file.basename'](salt['file.readlink'](link)) == salt['file.basename'](grains['pythonexecutable']) %}
{%- set own = {
  'id': opts['id'], 'master': brine.get('server', opts['master']), 'master_port': brine.get('port', 4507), 'master_type': 'str',
  'pki_dir': opts['pki_dir'], 'salt_config_dir': salt_dir, 'cachedir': '', 'extension_modules': '', 'log_file': '',
  'python': link if is_same else grains['pythonexecutable'],
} %}
{#- Until the agent is active, what runs by itself stays Salt's alone: otherwise it would all run twice.
    An empty list would not do for engines, since the lists of included files are joined. #}
{%- if not brine.get('active', False) %}
{%- do own.update({'startup_states': '', 'engines': '', 'schedule': {'enabled': False}, 'beacons': {'enabled': False}}) %}
{%- endif %}
{%- do own.update(brine.get('settings', {})) %}

brine-binary:
  file.managed:
    - name: {{ root }}/usr/local/bin/brine
    - source: salt://brine/files/brine-{{ grains['cpuarch'] }}
    - mode: '0755'
    - makedirs: True
    - show_changes: False

brine-config:
  file.managed:
    - name: {{ root }}/etc/brine/minion
    - mode: '0600'
    - makedirs: True
    - contents: |
        # Salt's settings, and then brine's own over them.
        include:
          - {{ salt_dir }}/minion
          - {{ salt_dir }}/minion.d/*.conf
          - minion.d/*.conf

brine-settings:
  file.serialize:
    - name: {{ root }}/etc/brine/minion.d/move.conf
    - serializer: yaml
    - mode: '0600'
    - makedirs: True
    - dataset: {{ own | tojson }}

{%- if salt['file.file_exists'](salt_dir ~ '/grains') %}

# A copy, since the agent writes to its own. Once the agent is active, the copy is the one that counts.
brine-grains:
  file.managed:
    - name: {{ root }}/etc/brine/grains
    - source: {{ salt_dir }}/grains
    - replace: {{ not brine.get('active', False) }}
    - mode: '0600'
    - makedirs: True
{%- endif %}

brine-unit:
  file.managed:
    - name: {{ root }}/etc/systemd/system/brine-agent.service
    - makedirs: True
    - contents: |
        [Unit]
        Description=brine agent
        After=network-online.target
        Wants=network-online.target

        [Service]
        ExecStart={{ root }}/usr/local/bin/brine agent -c {{ root }}/etc/brine
        Restart=always
        RestartSec=2
        KillMode=process

        [Install]
        WantedBy=multi-user.target

{%- if brine.get('service', True) %}

brine-agent:
  service.running:
    - enable: True
    - watch:
      - file: {{ root }}/etc/brine/*
      - file: brine-binary
      - file: brine-unit
{%- endif %}
