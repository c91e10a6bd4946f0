FROM debian:bookworm-slim AS build
WORKDIR /src
COPY . .
RUN ./dev build && strip build/bezmap

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates libcsv3 libgrpc++1.51 \
      libhwy1 libmicrohttpd12 libpq5 libprometheus-cpp-core1.0 libprotobuf32 \
      libspdlog1.10 libsqlite3-0 libssl3 libyaml-cpp0.7 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-create-home bezmap \
 && install -d -o bezmap -g bezmap /data
COPY --from=build /src/build/bezmap /usr/bin/bezmap
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV BEZMAP_STORE=/data/bezmap.db
EXPOSE 50051 50052
HEALTHCHECK --interval=10s --timeout=5s CMD ["bezmap", "health"]
ENTRYPOINT ["bezmap"]
# Off loopback the server refuses to start unless it has tokens.
CMD ["serve", "--listen", "0.0.0.0:50051"]
