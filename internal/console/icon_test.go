package console

import "testing"

func TestOnlyAnImageInTheApplicationIsAnIcon(t *testing.T) {
	for address, want := range map[string]string{
		"data:image/png;base64,aWNvbg==":              "image/png icon",
		"data:image/svg+xml;charset=utf-8,%3Csvg/%3E": "image/svg+xml <svg/>",
		"data:image/png;name=a.png;base64,aWNvbg==":   "image/png icon",
		"data:image/png;base64,not base64":            "",
		"data:text/html,<p>":                          "",
		"https://shop.example/icon.png":               "",
	} {
		got := ""
		if icon, isImage := iconIn(address); isImage {
			got = icon.mediaType + " " + string(icon.content)
		}
		same(t, address, got, want)
	}
}
