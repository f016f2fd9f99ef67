# The image of the t27 lab. From the root of the repository:
#
#     docker build -f docs/lab/Dockerfile -t t27-lab .

FROM rust:1.95.0-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package macroonz-cli
# The shards may run as any user, and the tools are installed in private scratch folders.
RUN MACROONZ_TOOLS=/opt/tools target/release/macroonz tools install t27c zig \
    && chmod -R a+rX /opt/tools

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates gh tini \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /lab
COPY --from=build /opt/tools /opt/tools
COPY --from=build /src/target/release/macroonz /src/docs/lab/t27-lab /usr/local/bin/
ENV MACROONZ_TOOLS=/opt/tools LAB_DIR=/lab HOME=/tmp
USER 10001:10001
WORKDIR /tmp
# With -g, SIGTERM reaches macroonz too, which then writes what it has.
ENTRYPOINT ["tini", "-g", "--", "t27-lab"]
CMD ["--reduce-seconds", "1200"]
