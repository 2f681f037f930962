{% from pillar.vendor ~ '/macros.jinja' import arguments %}
{% if grains.os == 'Debian' %}
same: test.nop
{% endif %}
{% if grains.os != 'Debian' %}
same: test.nop
{% endif %}
{{ grains.kind }} {{ grains.id }}:
  file.symlink:
    {{- arguments(pillar.link) }}
    - force: true
build:
  cmd.run:
    - name: make -C {{ pillar.release.path }} {{ salt['pillar.get']('release:ref') | quote }}
ours:
  widget.present:
    - size: {{ salt['inventory.size']() }}
{% if 'boto_ec2.get_id' in salt %}{% do salt['boto_ec2.get_id']() %}{% endif %}

by its alias:
  gadget.present: []
