sites:
  example.com: [www]
