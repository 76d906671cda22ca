package render_test

import (
	"os"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
