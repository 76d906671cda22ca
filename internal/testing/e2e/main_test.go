package e2e_test

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// repository is the path from this package to the root of the checkout.
const repository = "../../../"

func TestMain(m *testing.M) {
	// These tests wait much for pods, so by default one more runs than there are processors. -parallel still overrides it.
	if err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+1)); err != nil {
		panic(err)
	}
	os.Exit(testenv.Main(m))
}
