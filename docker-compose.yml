# Postgres, the server and two agents, running examples/quickstart. It is for trying brine: see docs/production/install.md.
name: brine

x-brine: &brine
  build: .
  image: brine
  init: true
  restart: unless-stopped

x-agent: &agent
  <<: *brine
  command: [agent]
  depends_on:
    server: {condition: service_healthy}
  healthcheck:
    test: [CMD, brine, doctor, agent]
    interval: 10s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: brine
      POSTGRES_PASSWORD: ${BRINE_DATABASE_PASSWORD:-brine}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets the database up listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, brine]
      interval: 2s
      retries: 30

  server:
    <<: *brine
    command: [server]
    hostname: server
    environment:
      DATABASE_URL: postgres://brine@postgres/brine
      PGPASSWORD: ${BRINE_DATABASE_PASSWORD:-brine}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - server:/var/lib/brine
      - ./packaging/compose/master:/etc/brine/master:ro
      - ./examples/quickstart:/srv:ro
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, brine, doctor, server]
      interval: 5s
      retries: 12

  web1:
    <<: *agent
    hostname: web1
    volumes:
      - web1:/var/lib/brine
      - ./packaging/compose/minion:/etc/brine/minion:ro

  web2:
    <<: *agent
    hostname: web2
    volumes:
      - web2:/var/lib/brine
      - ./packaging/compose/minion:/etc/brine/minion:ro

volumes:
  postgres:
  server:
  web1:
  web2:
