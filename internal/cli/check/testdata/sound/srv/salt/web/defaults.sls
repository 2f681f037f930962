disks: 1
example.com: {aliases: [www]}
