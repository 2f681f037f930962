# This stands for a request to the service, such as: curl --fail http://localhost:8080/health
the shop answers:
  cmd.run:
    - name: test ! -e {{ grains.scratch }}/unhealthy
