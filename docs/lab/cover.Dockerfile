# The image of a coverage night: your project, Rust and macroonz. From the root of your project:
#
#     docker build -f MACROONZ/docs/lab/cover.Dockerfile --build-context macroonz=MACROONZ -t cover-lab .
#
# MACROONZ is a fresh clone of this repository.

FROM rust:1.95.0-bookworm AS build
COPY --from=macroonz . /src
WORKDIR /src
RUN cargo build --release --locked --package macroonz-cli

FROM rust:1.95.0-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /lab /project
COPY --from=build /src/target/release/macroonz /usr/local/bin/
COPY --from=build /src/docs/lab/t27-lab /usr/local/bin/cover-lab
COPY --chown=10001:10001 . /project
ENV LAB_DIR=/lab HOME=/tmp
USER 10001:10001
WORKDIR /project
# Built here, the targets need no download and no second build in each shard.
RUN mkdir -p fuzz/corpus && macroonz tools install llvm-profdata llvm-cov && macroonz cover build
# With -g, SIGTERM reaches macroonz too, which then writes what it has.
ENTRYPOINT ["tini", "-g", "--", "cover-lab"]
CMD ["--corpus", "/lab/corpus", "--artifacts", "/lab/artifacts"]
