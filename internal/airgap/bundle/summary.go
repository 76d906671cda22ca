package bundle

// A Summary describes a bundle to a person.
type Summary struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Format  string `json:"format"`
	Digest  string `json:"digest"`
	Signed  bool   `json:"signed"`
	// Since is the digest of the bundle that must have been pushed first.
	Since  string         `json:"since,omitempty"`
	Images []ImageSummary `json:"images"`
	Files  []string       `json:"files"`
}

// An ImageSummary has the Size of an image's blobs, and how much of that is Omitted.
type ImageSummary struct {
	Name      string   `json:"name"`
	Digest    string   `json:"digest"`
	Platforms []string `json:"platforms,omitempty"`
	Size      int64    `json:"size"`
	Omitted   int64    `json:"omitted,omitempty"`
}

// Summary describes the bundle from what Open has read.
func (b *Bundle) Summary() Summary {
	s := Summary{
		Name:    b.Name,
		Version: b.Version,
		Format:  b.Format,
		Digest:  b.Digest(),
		Signed:  b.Signed(),
		Since:   b.Since,
		Images:  []ImageSummary{},
	}
	for _, t := range b.trees {
		image := ImageSummary{Name: t.Name, Digest: t.Digest.String(), Platforms: t.platforms}
		for _, blob := range t.blobs() {
			image.Size += blob.Size
			if b.omitted[blob.Digest] != "" {
				image.Omitted += blob.Size
			}
		}
		s.Images = append(s.Images, image)
	}
	files, _ := unpackFiles(b.files.data) // Open has checked that they unpack.
	for _, file := range files.File {
		s.Files = append(s.Files, file.Name)
	}
	return s
}
