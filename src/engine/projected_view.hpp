#pragma once

#include "engine/projection.hpp"
#include "host/file_view.hpp"

namespace provision {

// This view shows the files as earlier steps will leave them.
class ProjectedView final : public host::FileView {
 public:
  ProjectedView(const host::FileView& disk, const Projection& projection)
      : m_disk(disk), m_files(projection.files) {}

  [[nodiscard]] FileState inspect(const Path& path) const override;
  [[nodiscard]] FileState follow(const Path& path) const override {
    return m_files.empty() ? m_disk.follow(path) : FileView::follow(path);
  }
  [[nodiscard]] std::vector<FileState> inspect_each(const Path& top,
                                                    const Strings& paths) const override {
    return m_files.empty() ? m_disk.inspect_each(top, paths) : FileView::inspect_each(top, paths);
  }
  [[nodiscard]] Path resolve(const Path& path) const override;
  // Empty text stands for content that has not been downloaded.
  [[nodiscard]] std::optional<std::string> read_start(const Path& path,
                                                      size_t limit) const override;
  [[nodiscard]] Sha256 hash(const Path& path) const override;
  [[nodiscard]] ExtendedAttributes extended_attributes(const Path& path) const override;
  [[nodiscard]] Strings list(const Path& folder) const override;
  [[nodiscard]] bool may_write_in(const Path& folder) const override;
  [[nodiscard]] uint64_t free_space(const Path& folder) const override;

  // Returns the projection's key for `path`. Links are followed, except in the last place.
  [[nodiscard]] Path locate(const Path& path) const;

 private:
  [[nodiscard]] const ProjectedFile* find(const Path& located) const;
  [[nodiscard]] FileState state_of(const Path& located) const;

  const host::FileView& m_disk;
  const std::map<Path, ProjectedFile>& m_files;
};

inline constexpr const char* k_missing_digest = "missing";
inline constexpr const char* k_folder_digest = "directory";
inline constexpr std::string_view k_link_digest = "link:";  // The link's target follows it.
std::string digest_of(const Sha256& content);
// Returns nothing unless the digest is that of a regular file.
std::optional<Sha256> hash_in(std::string_view digest);

// A digest gives a file's type, and its content or target. Steps rely on digests.
std::string digest_of(const host::FileView& files, const Path& path);
// Returns the file's state, with its extended attributes.
FileState full_state_of(const host::FileView& files, const Path& path);
// Returns the mode, owner and access control list of a file or folder, as text to compare.
std::string permissions_text(const FileState& state);
// The stamp changes with anything at or below `path`, except Python's byte code. No file is read.
std::string tree_stamp(const host::FileView& files, const Path& path);
// Reads a file in order to edit its blocks. Throws an Error for one that is too large.
std::optional<std::string> read_editable(const host::FileView& files, const Path& path);

}  // namespace provision
