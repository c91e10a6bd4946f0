FROM debian:bookworm-slim AS build
# Debian's GCC, CMake and Node.js are too old, so they come from conda-forge.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates \
 && micromamba create -y -p /opt/gcc -c conda-forge gxx=16 \
 && micromamba create -y -p /opt/cmake -c conda-forge cmake=4.4 \
 && micromamba create -y -p /opt/node -c conda-forge nodejs=26
ENV PATH=$PATH:/opt/cmake/bin:/opt/node/bin \
    CC="/opt/gcc/bin/gcc --sysroot=/" CXX="/opt/gcc/bin/g++ --sysroot=/"
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:bookworm-slim
COPY --from=build /src/build/packages/bezmap_*.deb /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates /tmp/bezmap_*.deb \
 && rm -rf /var/lib/apt/lists/* /tmp/bezmap_*.deb \
 && useradd --uid 10001 --user-group --no-create-home bezmap \
 && install -d -o bezmap -g bezmap /data
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV BEZMAP_STORE=/data/bezmap.db
EXPOSE 50051 50052
HEALTHCHECK --interval=10s --timeout=5s CMD ["bezmap", "health", "--local"]
ENTRYPOINT ["bezmap"]
# Off loopback the server refuses to start unless it has tokens.
CMD ["serve", "--listen", "0.0.0.0:50051"]
