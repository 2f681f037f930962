include:
  - .included
{% from "map.jinja" import host %}
{% set sent = salt.pillar.get('sent') %}
add_host:
   cmd.run:
     - name: /srv/scripts/hosts-manage.sh {{ sent.minion_ip }} {{ sent.minion_host }} # want event-text: reaches a shell
     - unless: grep {{ pillar['own'] }} /etc/hosts
     - onlyif:
       - ping {{ host }} # want event-text: reaches a shell
