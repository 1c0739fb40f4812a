package policy

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"argocd-chain/chain/fault"
)

// Size is a number of bytes, written as in Kubernetes.
type Size int64

// The binary units of a Size.
const (
	KiB Size = 1 << (10 * (iota + 1))
	MiB
	GiB
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	const largest = 1 << 50 // leaves room for sums of limits
	quantity, err := resource.ParseQuantity(string(text))
	// Kubernetes reads "100m" as a tenth of a byte, which nobody means.
	if err != nil || quantity.Sign() < 0 || quantity.CmpInt64(largest) > 0 || text[len(text)-1] == 'm' {
		return fault.New("%q is not a size", text).Hint("write it as Kubernetes does, such as 512Mi or 2Gi")
	}
	*s = Size(quantity.Value())
	return nil
}

func (s Size) String() string {
	if s%KiB != 0 {
		return strconv.FormatInt(int64(s), 10)
	}
	return resource.NewQuantity(int64(s), resource.BinarySI).String()
}

// Duration is a time.Duration, written with its unit.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fault.New("%q is not a duration", text).Hint("give it a unit, such as 90s or 2m")
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string { return time.Duration(d).String() }
