// A Pulumi program in Go, guarded through the C header. guard.go is the whole binding.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

type database struct{ pulumi.CustomResourceState }

func main() {
	Run(func(ctx *pulumi.Context, guard Guard) error {
		if err := guard.AssertNoReplace("aws:rds/*"); err != nil {
			return err
		}
		// With the AWS SDK, this is rds.NewInstance.
		inputs := pulumi.Map{"availabilityZone": pulumi.String(config.Require(ctx, "zone"))}
		return ctx.RegisterResource("aws:rds/instance:Instance", "orders", inputs, &database{})
	})
}
