FROM node:22-bookworm-slim AS node

FROM python:3.12-slim-bookworm AS base
# Node builds the page, and is there for the agents that npm installs.
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
    && apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git less libstdc++6 openssh-client procps tini \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
COPY . /source
RUN python -m venv /opt/termyard \
    && /opt/termyard/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM base
COPY --from=build /opt/termyard /opt/termyard
RUN ln -s /opt/termyard/bin/termyard /usr/local/bin/termyard \
    && useradd --create-home --uid 1000 --shell /bin/bash dev \
    && install -d -o dev -g dev -m 700 /data \
    && install -d -o dev -g dev /home/dev/projects
USER dev
WORKDIR /home/dev
# `npm install -g` goes to the home volume, so it needs no root and outlasts the container.
ENV TERMYARD_DATA_DIR=/data NPM_CONFIG_PREFIX=/home/dev/.local
EXPOSE 7420
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7420/healthz"]
ENTRYPOINT ["tini", "--"]
# Every address of the container's own network. Publish the port on loopback only.
CMD ["termyard", "serve", "--host", "0.0.0.0", "--allow-http"]
