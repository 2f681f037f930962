port: 80
tls: {enabled: true}
