{#- On real machines: pkg.uptodate #}
{{ grains['scratch'] }}/patched:
  file.managed:
    - contents: up to date
