# One server and any number of workers. docs/deployment.md says how to run it.
name: bezmap

x-bezmap: &bezmap
  image: bezmap
  build: ..
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *bezmap
    environment:
      BEZMAP_TOKENS: |
        admin ${BEZMAP_TOKEN:?set it to a long random text}
        work ${BEZMAP_WORKER_TOKEN:?set it to another long random text}
      BEZMAP_STORE: ${BEZMAP_STORE:-/data/bezmap.db}
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
      # Uploads wait here, and /tmp is memory.
      TMPDIR: /data
    # There is no TLS here, so only this machine may connect.
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:50052:50052"]
    volumes: ["store:/data"]
    tmpfs: [/tmp]
    networks: [default, fleet, database]
    depends_on:
      postgres: { condition: service_healthy, required: false }

  worker:
    <<: *bezmap
    # Its token crosses only the internal network.
    command: [worker, --server, "server:50051", --allow-plaintext]
    environment:
      BEZMAP_TOKEN: ${BEZMAP_WORKER_TOKEN:?set it to another long random text}
    healthcheck: { disable: true }
    networks: [fleet]
    depends_on:
      server: { condition: service_healthy }

  # With an empty password, this image refuses to start.
  postgres:
    profiles: [postgres]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: bezmap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, bezmap]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]

networks:
  fleet: { internal: true }
  database: { internal: true }

volumes:
  store:
  postgres:
