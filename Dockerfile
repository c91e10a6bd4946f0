FROM debian:bookworm-slim AS build
WORKDIR /src
COPY . .
RUN ./dev build && strip build/bezmap

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends libcsv3 libgrpc++1.51 libhwy1 \
      libprotobuf32 libspdlog1.10 libsqlite3-0 libssl3 libyaml-cpp0.7 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-create-home bezmap \
 && install -d -o bezmap -g bezmap /data
COPY --from=build /src/build/bezmap /usr/bin/bezmap
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 50051
ENTRYPOINT ["bezmap"]
# Off loopback the server refuses to start unless BEZMAP_TOKEN is set.
CMD ["serve", "--listen", "0.0.0.0:50051", "--store", "/data/bezmap.db"]
