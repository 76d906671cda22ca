package e2e_test

import (
	"os"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// repository is the path from this package to the root of the checkout.
const repository = "../../../"

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
