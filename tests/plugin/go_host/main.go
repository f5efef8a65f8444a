// A host built on hashicorp/go-plugin, with the settings of a PluggableHarness kernel.
//
// It launches the plugin that its argument names and offers it a token counter. Each line of
// standard input is a method and a request in hex; each line of output is a status and a reply.
package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
)

// A message that is already encoded, so that this program needs no generated code.
type encoded []byte

func (m *encoded) Reset()                      { *m = nil }
func (m *encoded) String() string              { return hex.EncodeToString(*m) }
func (m *encoded) ProtoMessage()               {}
func (m *encoded) Marshal() ([]byte, error)    { return *m, nil }
func (m *encoded) Unmarshal(data []byte) error { *m = append(encoded{}, data...); return nil }

type memory struct{ plugin.NetRPCUnsupportedPlugin }

func (memory) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return nil }

func (memory) GRPCClient(_ context.Context, broker *plugin.GRPCBroker, conn *grpc.ClientConn) (interface{}, error) {
	go broker.AcceptAndServe(1, func(options []grpc.ServerOption) *grpc.Server {
		return grpc.NewServer(append(options, grpc.UnknownServiceHandler(countTokens))...)
	})
	return conn, nil
}

// Every text is exactly 42 tokens long.
func countTokens(_ interface{}, stream grpc.ServerStream) error {
	if err := stream.RecvMsg(new(encoded)); err != nil {
		return err
	}
	return stream.SendMsg(&encoded{0x08, 42, 0x10, 1})
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	command := exec.Command(os.Args[1])
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  1,
			MagicCookieKey:   "PLUGGABLEHARNESS_AGENT_PLUGIN",
			MagicCookieValue: "pluggableharness-agent-v1-a6f3c9d2-plugin-handshake",
		},
		Plugins:          plugin.PluginSet{"memory": memory{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd:              command,
	})
	launched, err := client.Client()
	must(err)
	must(launched.Ping())
	conn, err := launched.Dispense("memory")
	must(err)

	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		method, text, _ := strings.Cut(lines.Text(), " ")
		data, err := hex.DecodeString(text)
		must(err)
		request, reply := encoded(data), new(encoded)
		err = conn.(*grpc.ClientConn).Invoke(context.Background(), method, &request, reply)
		fmt.Println(status.Code(err), reply)
	}
	client.Kill()
	fmt.Println("Exited", command.ProcessState.ExitCode())
}
