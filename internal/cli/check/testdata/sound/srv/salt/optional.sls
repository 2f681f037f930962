{% if salt['state.sls_exists']('extra') %}
include: [extra]
{% endif %}
