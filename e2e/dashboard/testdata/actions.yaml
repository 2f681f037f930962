webhooks:
  deploy/shop:
    verify: token
    description: 'Put a release of the shop on the web servers. <b>Tell ops first.</b>'
    schema:
      required: [version, speed]
      properties:
        version: {type: string, title: Version, pattern: '^[0-9.]+$', description: 'A tag of the shop, such as 2.4.0'}
        speed: {enum: [careful, 100], title: Speed}
        zones: {type: array, title: Zones, items: {enum: [north, south]}, default: [north]}
        tries: {type: integer, title: Tries, minimum: 1, default: 3}
        drain: {type: boolean, title: Drain first, default: true}
        labels: {type: object}
  deploy/flush: {verify: token, description: Empty the caches.}
  wipe: {verify: token}
