# A team's memory: two gateways behind a load balancer, on one database. docs/postgres.md explains it.
name: tenter

x-gateway: &gateway
  build: .
  environment:
    TENTER_DATABASE_URL: postgres://tenter:${POSTGRES_PASSWORD:?put it in .env, in letters and digits}@database/tenter
  volumes:
    - models:/var/cache/tenter
  depends_on:
    database:
      condition: service_healthy
  init: true
  restart: unless-stopped

services:
  gateway-1: *gateway
  gateway-2: *gateway

  database:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: tenter
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env, in letters and digits}
    volumes:
      - database:/var/lib/postgresql
    # A parallel query or VACUUM may need more shared memory than a container gets.
    shm_size: 1gb
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tenter]
      interval: 2s
      retries: 60
    restart: unless-stopped

  balancer:
    image: nginx:1.28
    # Plain HTTP, so on loopback only. Put a TLS proxy in front.
    ports:
      - 127.0.0.1:7411:7411
    configs:
      - source: balancer
        target: /etc/nginx/conf.d/default.conf
    depends_on: [gateway-1, gateway-2]
    restart: unless-stopped

configs:
  balancer:
    content: |
      upstream gateways {
          zone gateways 64k;
          # Docker's name server. A container that is made anew may get another address.
          resolver 127.0.0.11 valid=5s;
          server gateway-1:7411 resolve fail_timeout=2s;
          server gateway-2:7411 resolve fail_timeout=2s;
      }
      server {
          listen 7411;
          # The URL of a search holds its query.
          access_log off;
          client_max_body_size 8m;
          location / {
              proxy_pass http://gateways;
              # Short enough that a hook still has time for the other gateway.
              proxy_connect_timeout 300ms;
              proxy_read_timeout 300s;
          }
      }

volumes:
  database:
  models:
