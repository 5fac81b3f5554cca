# From the top of the checkout: docker build -f docs/deploy/Dockerfile -t moonsieve .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    clang-22 libc6-dev make pkg-config luajit2 libluajit2-5.1-dev lua-argparse \
    libcjson-dev libcurl4-openssl-dev libedit-dev libmd-dev libpcre2-dev libutf8proc-dev
COPY . /src
RUN make -C /src clean && make -C /src install PREFIX=/usr/local DESTDIR=/out

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends \
    ca-certificates curl luajit2 libcurl4 libedit2 libmd0 libpcre2-8-0 libutf8proc2 \
    lua-argparse lua-lpeg lua-nginx-redis lua-socket nginx libnginx-mod-http-lua \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /out /
USER 65534:65534
EXPOSE 8700
ENTRYPOINT ["moonsieve", "serve"]
CMD ["--host", "0.0.0.0", "--policies", "/usr/local/share/moonsieve/policies", \
     "--schemas", "/usr/local/share/moonsieve/schemas"]
