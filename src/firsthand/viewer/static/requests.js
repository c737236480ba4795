// Requests to the server. Every path is relative, since the page's own address holds the secret.

/** Returns the response to a request. A refusal becomes an Error with the library's own message. */
export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the viewer has stopped; start it again to go on");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `the request failed (${response.status})`);
}

/** Returns the path with a query made from an object. */
export function withQuery(path, query = {}) {
  return `${path}?${new URLSearchParams(query)}`;
}

/** Makes a GET request and returns its JSON. */
export async function get(path, query) {
  const response = await request(withQuery(path, query));
  return response.json();
}

/** Posts values as JSON and returns the response. */
export function send(path, values = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(values) });
}

/** Posts values as JSON and returns the JSON of the response. */
export async function post(path, values) {
  const response = await send(path, values);
  return response.json();
}
