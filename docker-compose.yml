# Without ALGORANK_API_KEY, the first start prints an admin key: docker compose logs api
x-algorank: &algorank
  build: .
  init: true
  restart: unless-stopped
  environment:
    ALGORANK_DATABASE_URL: postgresql://algorank@postgres/algorank
    PGPASSWORD: ${POSTGRES_PASSWORD:-algorank} # not in the URL, where / @ and % have a meaning
    ALGORANK_API_KEY: ${ALGORANK_API_KEY:-}
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: algorank
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-algorank} # it has no port on the host
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "algorank"]
      interval: 5s
      retries: 12

  api:
    <<: *algorank
    command: ["serve", "--host", "0.0.0.0", "--no-worker"]
    ports:
      # Plain HTTP, so other hosts get it only if you set ALGORANK_BIND, as to 0.0.0.0.
      - "${ALGORANK_BIND:-127.0.0.1}:${ALGORANK_PORT:-8000}:8000"

  worker:
    <<: *algorank
    command: ["worker"]
    healthcheck:
      # The API says whether a worker's heartbeat reaches the database.
      test:
        - CMD
        - python
        - -c
        - import algorank; assert algorank.Client("http://api:8000").health().worker
      interval: 15s
      start_period: 60s

volumes:
  postgres:
