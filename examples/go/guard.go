package main

// #cgo CFLAGS: -I${SRCDIR}/../../include
// #cgo LDFLAGS: -lreplaceguard
// #include "replaceguard.h"
import "C"

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// The language host takes this exit code to mean that the error has been shown already.
const alreadyReported = 32

var errBlocked = errors.New("blocked")

// Guard is the live guard of this deployment.
type Guard struct{ handle *C.ReplaceguardGuard }

// AssertNoReplace guards every resource whose type or name matches. Call it before they are declared.
func (guard Guard) AssertNoReplace(pattern string) error {
	return guard.send(map[string]any{"call": "assert_no_replace", "pattern": pattern})
}

func (guard Guard) send(message map[string]any) error {
	return call(message, func(text *C.char, length C.size_t, failure **C.char) uint32 {
		return C.replaceguard_guard_send(guard.handle, text, length, failure)
	})
}

func call(argument map[string]any, function func(*C.char, C.size_t, **C.char) uint32) error {
	text, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	var failure *C.char
	status := function((*C.char)(unsafe.Pointer(&text[0])), C.size_t(len(text)), &failure)
	defer C.replaceguard_string_free(failure)
	switch status {
	case C.REPLACEGUARD_STATUS_OK:
		return nil
	case C.REPLACEGUARD_STATUS_BLOCKED:
		return errBlocked
	default:
		return errors.New(C.GoString(failure))
	}
}

// Run is pulumi.Run with a guard.
func Run(program func(*pulumi.Context, Guard) error) {
	if err := run(program); err != nil {
		if !errors.Is(err, errBlocked) {
			fmt.Fprintln(os.Stderr, "error:", err)
		}
		os.Exit(alreadyReported)
	}
}

func run(program func(*pulumi.Context, Guard) error) error {
	monitor := os.Getenv(pulumi.EnvMonitor)
	var guard Guard
	options := map[string]any{"monitor": monitor, "engine": os.Getenv(pulumi.EnvEngine), "language": "go"}
	err := call(options, func(text *C.char, length C.size_t, failure **C.char) uint32 {
		return C.replaceguard_guard_new(text, length, &guard.handle, failure)
	})
	if err != nil {
		return err
	}
	defer C.replaceguard_guard_free(guard.handle)

	// pulumi.Run would tell the engine of the end by itself, and leave no room for the gate before it.
	ctx, err := newContext(monitor)
	if err != nil {
		return err
	}
	defer ctx.Close()
	if err := pulumi.RunWithContext(ctx, func(ctx *pulumi.Context) error { return program(ctx, guard) }); err != nil {
		return err
	}
	if err := guard.send(map[string]any{"call": "program_ended"}); err != nil {
		return err
	}
	connection, err := grpc.NewClient(monitor, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer connection.Close()
	_, err = pulumirpc.NewResourceMonitorClient(connection).SignalAndWaitForShutdown(ctx.Context(), &emptypb.Empty{})
	return errors.Join(guard.send(map[string]any{"call": "engine_finished"}), err)
}

func newContext(monitor string) (*pulumi.Context, error) {
	parallel, _ := strconv.ParseInt(os.Getenv(pulumi.EnvParallel), 10, 32)
	info := pulumi.RunInfo{
		Organization: os.Getenv(pulumi.EnvOrganization),
		Project:      os.Getenv(pulumi.EnvProject),
		Stack:        os.Getenv(pulumi.EnvStack),
		DryRun:       os.Getenv(pulumi.EnvDryRun) == "true",
		Parallel:     int32(parallel),
		MonitorAddr:  monitor,
		EngineAddr:   os.Getenv(pulumi.EnvEngine),
	}
	err := errors.Join(
		json.Unmarshal([]byte(cmp.Or(os.Getenv(pulumi.EnvConfig), "{}")), &info.Config),
		json.Unmarshal([]byte(cmp.Or(os.Getenv(pulumi.EnvConfigSecretKeys), "[]")), &info.ConfigSecretKeys),
	)
	if err != nil {
		return nil, err
	}
	return pulumi.NewContext(context.Background(), info)
}
