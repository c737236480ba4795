// Requests to the library. A refusal becomes an Error with the library's own message.
// Every path is relative, since the page's own address holds the secret.

export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the viewer has stopped; start it again to go on");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? `the request failed (${response.status})`);
}

export const url = (path, query = {}) => `${path}?${new URLSearchParams(query)}`;
export const get = async (path, query) => (await request(url(path, query))).json();

export const send = (path, values = {}) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) });

export const post = async (path, values) => (await send(path, values)).json();
