// The client of /api/v1. A request that finds its session gone waits for a login and is sent again, so no edit is lost.
import { fill, h } from './dom.js';
import { failure } from './notes.js';

let csrfToken = '';
let pendingLogin = null;

async function request(method, path, body, headers) {
  let response;
  try {
    response = await fetch(`api/v1${path}`, {
      method,
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      headers: {
        'Content-Type': body instanceof Blob ? 'application/x-tar' : 'application/json',
        'X-CSRF-Token': csrfToken,
        ...headers,
      },
    });
  } catch {
    throw new Error('the console cannot be reached: check that it is running');
  }
  if (response.ok) return response;
  const { error, problems, stale } = await replyOf(response);
  throw Object.assign(new Error(error), { status: response.status, problems, stale });
}

const replyOf = response =>
  response.json().catch(() => {
    throw new Error(`the reply, ${response.status}, is not the console's`);
  });

async function requestLoggedIn(method, path, body, headers) {
  for (let renewed = false; ; renewed = true) {
    try {
      return await request(method, path, body, headers);
    } catch (error) {
      if (error.status === 401)
        await (pendingLogin ??= logIn().finally(() => {
          pendingLogin = null;
        }));
      // A login in another tab has replaced the cookie, and with it the CSRF token.
      else if (error.status === 403 && method !== 'GET' && !renewed) await resume();
      else throw error;
    }
  }
}

export const call = (...args) => requestLoggedIn(...args).then(replyOf);
export const get = path => call('GET', path);
export const post = (path, body) => call('POST', path, body);

// download saves the file that a POST returns, and resolves to its name.
export async function download(path, body) {
  const response = await requestLoggedIn('POST', path, body);
  const [, name] = response.headers.get('Content-Disposition').match(/filename="?([^"]+)/);
  const href = URL.createObjectURL(await response.blob());
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return name;
}

// getQuietly does not count as the user's activity, so that an open page lets its session end.
export const getQuietly = path => call('GET', path, undefined, { 'X-Background': '1' });

export async function resume() {
  ({ csrfToken } = await get('/session'));
}

// poll calls show with each reply or failed with each error, until the signal or until show returns false.
export async function poll(path, milliseconds, signal, show, failed) {
  while (!signal.aborted) {
    try {
      const reply = await getQuietly(path);
      if (signal.aborted || (await show(reply)) === false) return;
    } catch (error) {
      failed(error);
    }
    await new Promise(resolve => setTimeout(resolve, milliseconds));
  }
}

function logIn() {
  const [dialog, token, name, notes] = ['login', 'token', 'name', 'login-notes'].map(id => document.getElementById(id));
  dialog.oncancel = event => event.preventDefault();
  dispatchEvent(new Event('loggedout'));
  dialog.showModal();
  return new Promise(resolve => {
    dialog.querySelector('form').onsubmit = async event => {
      event.preventDefault();
      try {
        ({ csrfToken } = await request('POST', '/session', { token: token.value.trim(), name: name.value }).then(
          replyOf,
        ));
        token.value = '';
        fill(notes);
        dialog.close();
        resolve();
      } catch (error) {
        fill(notes, failure(error));
        token.select();
      }
    };
  });
}
