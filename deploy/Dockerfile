# "make image" builds the same without Docker. From the root of the checkout:
#   docker build -f deploy/Dockerfile --build-arg VERSION=$(git describe --tags --always) -t log2span .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=$VERSION" -o /image/log2span ./cmd/log2span
# Root certificates, for https:// endpoints.
RUN mkdir -p /image/etc/ssl/certs && go -C tools/image run ./roots >/image/etc/ssl/certs/ca-certificates.crt
RUN mkdir -m 1777 /image/tmp && install -m 644 LICENSE /image/

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
ENTRYPOINT ["/log2span"]
