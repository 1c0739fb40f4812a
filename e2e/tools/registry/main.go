// Command registry is the real OCI registry, distribution, without its cloud
// drivers and exporters. It takes distribution's own configuration file, listens
// where that says, and prints the address.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/distribution/distribution/v3/configuration"
	_ "github.com/distribution/distribution/v3/registry/auth/htpasswd"
	"github.com/distribution/distribution/v3/registry/handlers"
	_ "github.com/distribution/distribution/v3/registry/storage/driver/inmemory"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: registry CONFIG")
	}
	log.Fatal(serve(os.Args[1]))
}

func serve(configFile string) error {
	file, err := os.Open(configFile)
	if err != nil {
		return err
	}
	defer file.Close()
	config, err := configuration.Parse(file)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", config.HTTP.Addr)
	if err != nil {
		return err
	}
	app := handlers.NewApp(context.Background(), config)
	fmt.Printf("listening on %s\n", listener.Addr())
	if tls := config.HTTP.TLS; tls.Certificate != "" {
		return http.ServeTLS(listener, app, tls.Certificate, tls.Key)
	}
	return http.Serve(listener, app)
}
