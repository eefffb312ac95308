# From the root of the checkout:
#   docker build -f deploy/Dockerfile --build-arg VERSION=$(git describe --tags --always) -t log2span .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /image/log2span ./cmd/log2span \
 && mkdir -m 1777 /image/tmp

FROM scratch
COPY --from=build /image/ /
# Root certificates for https:// endpoints, and zones for --timezone.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/local/go/lib/time/zoneinfo.zip /
ENV ZONEINFO=/zoneinfo.zip
COPY LICENSE /
USER 65532:65532
ENTRYPOINT ["/log2span"]
