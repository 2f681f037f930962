web:
  modules: [status]
  port: 80
