#include "fake_hdfs.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

#include "core/message.hpp"
#include "host/fs/file_system.hpp"
#include "host/fs/hdfs/http.hpp"

namespace gpumr::test {
namespace {

constexpr size_t none = std::string::npos;

std::string decoded(std::string text) {
  for (size_t at = 0; (at = text.find('%', at)) != none; ++at) {
    text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
  }
  return text;
}

/// Throws at the end of the connection.
class socket_reader {
 public:
  explicit socket_reader(int socket) : socket_(socket) {}

  std::string take(size_t count) {
    while (unread_.size() < count) receive();
    std::string taken = unread_.substr(0, count);
    unread_.erase(0, count);
    return taken;
  }
  std::string take_through(std::string_view end) {
    while (unread_.find(end) == none) receive();
    return take(unread_.find(end) + end.size());
  }

 private:
  void receive() {
    std::array<char, 64 * kib> room;
    const ssize_t got = ::recv(socket_, room.data(), room.size(), 0);
    if (got <= 0) fail("closed");
    unread_.append(room.data(), got);
  }

  int socket_;
  std::string unread_;
};

fake_hdfs::request read_request(socket_reader& in, std::atomic<int>& uploads_to_drop) {
  const std::string head = in.take_through("\r\n\r\n");
  const size_t path = head.find("/webhdfs/v1") + 11;
  size_t mark = head.find('?');
  fake_hdfs::request asked{.path = decoded(head.substr(path, mark - path))};
  while (head[mark] != ' ') {
    const size_t equals = head.find('=', mark);
    const size_t end = head.find_first_of("& ", equals);
    asked.query[head.substr(mark + 1, equals - mark - 1)] = decoded(head.substr(equals + 1, end - equals - 1));
    mark = end;
  }
  asked.op = asked.query["op"];
  asked.at_datanode = asked.query.contains("namenoderpcaddress");
  for (bool more = head.find("chunked") != none; more; in.take(2)) {
    const size_t size = std::stoul(in.take_through("\r\n"), nullptr, 16);
    asked.body += in.take(size);
    more = size > 0;
    if (uploads_to_drop.fetch_sub(1) > 0) fail("dropped");
  }
  return asked;
}

fake_hdfs::reply boolean(bool value) { return {.body = fmt::format(R"({{"boolean":{}}})", value)}; }

fake_hdfs::reply not_found(const std::string& path) {
  return fake_hdfs::exception(404, "FileNotFoundException", "File does not exist: " + path.substr(0, path.find('\\')));
}

}  // namespace

fake_hdfs::fake_hdfs() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* name = reinterpret_cast<sockaddr*>(&place);
  socklen_t size = sizeof place;
  if (::bind(listener_.get(), name, size) != 0 || ::listen(listener_.get(), 64) != 0) fail_to("open", "a port");
  ::getsockname(listener_.get(), name, &size);
  address_ = fmt::format("127.0.0.1:{}", ntohs(place.sin_port));
  acceptor_ = std::jthread([this] {
    while (descriptor socket{::accept(listener_.get(), nullptr, nullptr)}) {
      const std::scoped_lock guard(mutex_);
      threads_.emplace_back(&fake_hdfs::serve, this, socket.get());
      const int number = socket.get();
      sockets_[number] = std::move(socket);
    }
  });
}

fake_hdfs::~fake_hdfs() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  const std::scoped_lock guard(mutex_);
  for (const auto& [number, socket] : sockets_) ::shutdown(number, SHUT_RDWR);
}

void fake_hdfs::put(const std::string& path, std::string bytes) {
  const std::scoped_lock guard(mutex_);
  make_directories(parent_of(path));
  nodes_[path] = {++last_id_, std::move(bytes)};
}

std::map<std::string, std::string> fake_hdfs::files() {
  const std::scoped_lock guard(mutex_);
  std::map<std::string, std::string> found;
  for (const auto& [path, entry] : nodes_) {
    if (entry.bytes) found[path] = *entry.bytes;
  }
  return found;
}

size_t fake_hdfs::connections() {
  const std::scoped_lock guard(mutex_);
  return threads_.size();
}

void fake_hdfs::set_fault(fault handler) {
  const std::scoped_lock guard(mutex_);
  fault_ = std::move(handler);
}

void fake_hdfs::set_pause(std::function<void()> action) {
  const std::scoped_lock guard(mutex_);
  pause_ = std::move(action);
}

fake_hdfs::reply fake_hdfs::exception(int status, const std::string& name, const std::string& message) {
  return {status, fmt::format(R"({{"RemoteException":{{"exception":"{}","message":"{}"}}}})", name, message)};
}

void fake_hdfs::serve(int socket) try {
  for (socket_reader in(socket);;) {
    request asked = read_request(in, uploads_to_drop);
    std::unique_lock guard(mutex_);
    if (const std::function<void()> pause = pause_) {
      guard.unlock();
      pause();
      guard.lock();
    }
    const reply given = fault_ ? fault_(asked, [&] { return answer(asked); }) : answer(asked);
    guard.unlock();
    const std::string text = fmt::format("HTTP/1.1 {} -\r\n{}Content-Length: {}\r\n\r\n{}", given.status, given.headers,
                                         given.body.size(), given.body.substr(0, given.cut_at.value_or(none)));
    if (given.cut_at != 0) ::send(socket, text.data(), text.size(), MSG_NOSIGNAL);
    if (given.cut_at) fail("cut");
  }
} catch (const error&) {
  const std::scoped_lock guard(mutex_);
  sockets_.erase(socket);
}

fake_hdfs::reply fake_hdfs::answer(const request& asked) {
  if (asked.at_datanode) return answer_as_datanode(asked);
  const auto& [path, query, op, at_datanode, body] = asked;
  if (op == "MKDIRS") {
    make_directories(path);
    return boolean(true);
  }
  if (op != "CREATE" && !nodes_.contains(path)) return op == "DELETE" ? boolean(false) : not_found(path);
  if (op == "CREATE" || op == "OPEN") {
    std::string url = fmt::format("http://{}/webhdfs/v1{}?namenoderpcaddress=x", address_, hdfs::url_encode(path));
    for (const auto& [name, value] : query) url += fmt::format("&{}={}", name, value);
    return {.status = 307, .headers = "Location: " + url + "\r\n"};
  }
  if (op == "DELETE") {
    if (query.at("recursive") == "false" && tree(path).size() > 1) {
      return exception(403, "PathIsNotEmptyDirectoryException", path + " is non empty");
    }
    for (const std::string& below : tree(path)) nodes_.erase(below);
    return boolean(true);
  }
  if (op == "RENAME") {
    const std::string& to = query.at("destination");
    if (nodes_.contains(to)) return exception(403, "FileAlreadyExistsException", to + " already exists");
    if (!nodes_.contains(parent_of(to))) return not_found(parent_of(to));
    for (const std::string& below : tree(path)) nodes_[to + below.substr(path.size())] = nodes_.extract(below).mapped();
    return {};
  }

  const auto describe = [&](const std::string& described, const std::string& name) {
    const node& entry = nodes_.at(described);
    return fmt::format(R"({{"fileId":{},"length":{},"pathSuffix":"{}","type":"{}"}})", entry.id,
                       entry.bytes ? entry.bytes->size() : 0, name, entry.bytes ? "FILE" : "DIRECTORY");
  };
  if (op == "GETFILESTATUS") return {.body = R"({"FileStatus":)" + describe(path, "") + "}"};
  std::string entries;  // In reverse, since a real listing is not in byte order either.
  for (const std::string& below : tree(path)) {
    if (below == path || parent_of(below) != path) continue;
    entries.insert(0, describe(below, below.substr(below.rfind('/') + 1)) + (entries.empty() ? "" : ","));
  }
  return {.body = R"({"FileStatuses":{"FileStatus":[)" + entries + "]}}"};
}

fake_hdfs::reply fake_hdfs::answer_as_datanode(const request& asked) {
  const std::string path = decodes_twice ? decoded(asked.path) : asked.path;
  if (asked.op == "CREATE") {
    put(path, asked.body);
    return {.status = 201};
  }
  if (!nodes_.contains(path)) return not_found(path);
  const std::string& bytes = nodes_.at(path).bytes.value();
  const size_t offset = std::stoul(asked.query.at("offset"));
  if (offset >= bytes.size()) return exception(403, "IOException", "Offset out of the range");
  return {.body = bytes.substr(offset, std::stoul(asked.query.at("length")))};
}

void fake_hdfs::make_directories(const std::string& path) {
  if (nodes_.try_emplace(path, node{++last_id_, {}}).second) make_directories(parent_of(path));
}

std::vector<std::string> fake_hdfs::tree(const std::string& path) const {
  std::vector<std::string> paths;
  for (const auto& [below, entry] : nodes_) {
    if (below == path || below.starts_with(join_path(path, ""))) paths.push_back(below);
  }
  return paths;
}

}  // namespace gpumr::test
