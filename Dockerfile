FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /berth ./cmd/berth

FROM gcr.io/distroless/static:nonroot
COPY --from=build /berth /berth
USER 65532:65532
ENTRYPOINT ["/berth"]
