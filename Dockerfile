# A gateway. compose.yaml runs two of them on one database; docs/postgres.md explains it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# The certificates are for the model's download and the database's TLS, and curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home tenter \
    && install --directory --owner tenter --group tenter /var/lib/tenter /var/cache/tenter
COPY --from=build /source/target/release/tenter /usr/local/bin/tenter
ENV TENTER_HOME=/var/lib/tenter TENTER_MODEL_DIR=/var/cache/tenter
USER 10001
WORKDIR /home/tenter
EXPOSE 7411
HEALTHCHECK --interval=10s --timeout=5s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7411/health"]
ENTRYPOINT ["tenter"]
CMD ["serve", "--http", "0.0.0.0:7411"]
