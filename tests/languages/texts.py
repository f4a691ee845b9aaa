"""Model-written tickets: the same twelve in four languages, and one in each of many."""

LABELS = ["delivery"] * 4 + ["billing"] * 4 + ["login"] * 4
ENGLISH = [
    "My parcel has not arrived", "Where is my delivery?", "The package came too late",
    "When will the shipment arrive?", "The invoice is wrong", "I want my money back",
    "I paid the bill twice", "Why is the fee so high?", "I forgot my password",
    "My password does not work", "I cannot log in with my username", "I need a new password",
]  # fmt: skip
GERMAN = [
    "Mein Paket ist nicht angekommen", "Wo ist meine Lieferung?", "Das Paket kam zu spät",
    "Wann kommt die Lieferung an?", "Die Rechnung ist falsch", "Ich will mein Geld zurück",
    "Ich habe die Rechnung zweimal bezahlt", "Warum ist die Gebühr so hoch?",
    "Ich habe mein Passwort vergessen", "Mein Passwort funktioniert nicht",
    "Mein Benutzername und das Passwort gehen nicht", "Ich brauche ein neues Passwort",
]  # fmt: skip
FRENCH = [
    "Mon colis n'est pas arrivé", "Où est ma livraison ?", "Le paquet est arrivé trop tard",
    "Quand la livraison arrive-t-elle ?", "La facture est fausse", "Je veux récupérer mon argent",
    "J'ai payé la facture deux fois", "Pourquoi les frais sont-ils si élevés ?",
    "J'ai oublié mon mot de passe", "Mon mot de passe ne marche pas",
    "Je ne peux pas me connecter avec mon mot de passe", "Il me faut un nouveau mot de passe",
]  # fmt: skip
SWEDISH = [
    "Mitt paket har inte kommit", "Var är min leverans?", "Paketet kom för sent",
    "När kommer leveransen?", "Fakturan är fel", "Jag vill ha tillbaka mina pengar",
    "Jag betalade fakturan två gånger", "Varför är avgiften så hög?",
    "Jag har glömt mitt lösenord", "Mitt lösenord fungerar inte",
    "Jag kan inte logga in med mitt lösenord", "Jag behöver ett nytt lösenord",
]  # fmt: skip
FOREIGN = {
    "Ich habe zu viel Geld bezahlt": "billing",
    "Olvidé mi contraseña": "login",
    "La livraison est en retard": "delivery",
    "Il pacchetto non è arrivato": "delivery",
    "Esqueci a minha senha": "login",
    "Ik ben mijn wachtwoord vergeten": "login",
    "Chcę odzyskać moje pieniądze": "billing",
    "Я забыл свой пароль": "login",
    "Faturayı iki kez ödedim": "billing",
    "Paket saya belum tiba": "delivery",
    "دفعت الفاتورة مرتين": "billing",
    "मैं अपना पासवर्ड भूल गया": "login",
    "我的包裹还没有到达": "delivery",
    "パスワードを忘れました": "login",
    "비밀번호를 잊어버렸어요": "login",
}
