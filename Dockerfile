FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /brine ./cmd/brine

# States run commands, so the image has a shell. Python is for users' own modules, and git for trees in git.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git python3 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /brine /usr/bin/brine
RUN brine links /usr/local/bin
VOLUME /var/lib/brine
EXPOSE 4506 8000
ENTRYPOINT ["brine"]
CMD ["server"]
