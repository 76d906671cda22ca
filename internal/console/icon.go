package console

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
)

var dataAddress = regexp.MustCompile(`(?s)^data:(image/(?:png|jpeg|gif|webp|svg\+xml|x-icon))(?:;[^,]*?)??(;base64)?,(.*)$`)

// iconIn decodes an icon that is a data: address. One on another site is left out, since the pages load nothing from there.
func iconIn(address string) (icon attachment, isImage bool) {
	match := dataAddress.FindStringSubmatch(address)
	if match == nil {
		return attachment{}, false
	}
	text, err := url.PathUnescape(match[3])
	content := []byte(text)
	if err == nil && match[2] != "" {
		content, err = base64.StdEncoding.DecodeString(text)
	}
	return attachment{name: "icon", mediaType: match[1], content: content}, err == nil
}

func (c *Console) icon(r *request, _ none) (attachment, error) {
	draft, err := c.draft(r)
	if err != nil {
		return attachment{}, err
	}
	icon, isImage := iconIn(draft.Icon())
	if !isImage {
		return attachment{}, refuse(http.StatusNotFound, "the Application has no icon of its own")
	}
	return icon, nil
}
