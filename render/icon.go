package render

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// largestIcon is small, since each revision keeps the icon.
const largestIcon = 256 << 10

// Icon returns the Application's icon as an https: or a data: address. It is empty if there is none.
func (r *Renderer) Icon() string {
	var problems problem.List // New has reported them.
	return r.loadIcon(&problems)
}

// loadIcon reads an icon that is a file, which also puts it into bundles and revisions.
func (r *Renderer) loadIcon(problems *problem.List) string {
	const remedy = "name a .png, .jpg, .gif, .webp or .svg file in the Application's folder, or give an https:// or a data:image/ address"
	app := r.in.Application
	at := app.At("icon")
	if app.Icon == "" || strings.HasPrefix(app.Icon, "https://") || strings.HasPrefix(app.Icon, "data:image/") {
		return app.Icon
	}

	mediaTypes := map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
	mediaType := mediaTypes[strings.ToLower(path.Ext(app.Icon))]
	if mediaType == "" || strings.Contains(app.Icon, "://") {
		problems.Add(at, "icon", "is no image that Lanyard can show", remedy)
		return ""
	}
	file, exists := r.localPath(app.Icon, at, "icon", problems)
	if !exists {
		return ""
	}
	image, err := fs.ReadFile(r.in.Files, file)
	if err != nil {
		problems.Add(at, "icon", fmt.Sprintf("%s cannot be read: %v", app.Icon, withoutPath(err)), remedy)
		return ""
	}
	if len(image) > largestIcon {
		problems.Add(at, "icon", fmt.Sprintf("%s is larger than %d KiB", app.Icon, largestIcon>>10), "scale it down")
		return ""
	}
	return "data:image/" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(image)
}
