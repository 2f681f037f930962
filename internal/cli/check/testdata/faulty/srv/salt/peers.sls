{% set peers = salt['mine.get']('web*', 'address') %}
{% for id, address in peers.items() %}
greet {{ id }}:
  cmd.run:
    - name: ping {{ address }} # want event-text: another machine's text reaches a shell
    - unless: ping {{ id }} && ping {{ address | quote }}
{% endfor %}
{% for id in peers %}
scan {{ id }}:
  cmd.run:
    - name: ssh-keyscan {{ id }}
    - unless: ping {{ peers[id] }} # want event-text: another machine's text reaches a shell
{% endfor %}
/etc/peers:
  file.serialize:
    - dataset:
        own: 1
        {{ peers | yaml(False) | indent(8) }}
