app: {port: 2, user: www, tags: [b], tls: {key: mine}, nothing: null}
role: web
site: {region: south, floor: 2}
users: [{ann: {uid: 1}}, {bob: {uid: 2}}]
listed: [two]
url: 'http://a:80/x'
owner: {{ grains.id }}
