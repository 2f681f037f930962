notify:
  local.test.echo:
    - tgt: db1
    - arg: [{{ data.post.channel.name }}]
